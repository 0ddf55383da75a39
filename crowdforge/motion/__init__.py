"""A trace, a cast and edits in; poses out."""
