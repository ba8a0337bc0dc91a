"""Making a model from any table. This needs scikit-learn, so serving never imports it."""
