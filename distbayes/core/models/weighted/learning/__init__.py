"""Choosing chains on the sample, and fitting the weights of their links. `fitting` and `updating` run the steps.

1. `surveying` and `encoding` make the first pass, and `drawing` the second.
2. `columns` offers views of each column, and `examples` picks the rows on which weights are fitted.
3. `growing` adds chains to a `regression`: those of `dependence`, and then those of `search`. `pruning` trims them.
4. Once the chains are counted on all the rows, `weighing` fits their weights again.
"""
