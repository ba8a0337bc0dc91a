"""The modules that release 1.0 had under other names, so that programs which import them keep working.

`paceptron`, `service` and `training` each add one of these folders to their `__path__`. Nothing else uses them.
"""
