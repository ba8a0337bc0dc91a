"""The routes, a blueprint to a module. Each deals with HTTP and hands the rest on."""
