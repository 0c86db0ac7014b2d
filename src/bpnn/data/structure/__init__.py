"""What bpnn believes about a table. `structure.py` gathers the findings, and each other file makes one."""
