"""The loops that touch every row, compiled by Numba.

Kernels are serial and release the GIL; the engine supplies the threads. They allocate nothing
and check no bounds, so the module that wraps each one prepares its arguments. Indexes are cast to
unsigned in hot loops, which spares Numba's test for negative ones.
"""
