"""What weighted KDB adds to KDB: chains of estimates, a sample of rows, and the weights fitted on it."""
