"""From the tree of `syntax` to the typed one of `tree`. Most errors in a shader are found here."""
