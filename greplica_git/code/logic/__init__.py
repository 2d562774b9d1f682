"""What code does, apart from how it is written, and what an edit changes about that.

`units` finds a function in a file, `translation` turns it into the terms of one `small_language`,
`evaluation` runs those symbolically to get a `behaviour`, and `comparison` sets two side by side.
"""
