"""From a `ShaderSource` to tokens, and from those to the tree of `syntax`."""
