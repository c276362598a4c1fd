"""A bounded sample of the rows, from which estimates are fair under weights, repeats and rare classes.

The first pass fills the `sketches` that say which rows are common, and the second does the `sampling`. `observations`
then judges how much independent evidence each row of the sample holds.
"""
