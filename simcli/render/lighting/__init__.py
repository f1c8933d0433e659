"""PBR, spot lights, shadows and tone mapping. They are written once, in GLSL, and reach the back ends as shaders."""
