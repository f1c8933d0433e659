"""Users' GLSL, compiled for both software engines. docs/glsl.md describes the language."""
