"""The scene file, table by table. These declarations are the format."""
