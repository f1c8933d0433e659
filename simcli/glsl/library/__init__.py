"""What GLSL's operators and built-in functions compute."""
