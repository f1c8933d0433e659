"""From a `Source` to tokens, and from those to the tree of `syntax`."""
