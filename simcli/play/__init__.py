"""`simcli play`: a scene or an engine in a window, and the script of what was played. Only this reads a clock."""
