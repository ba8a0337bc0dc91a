"""Writing ONNX graphs, for imported models and for the stacked ensemble."""
