"""`VALUE from ORIGIN`: whether an earlier report of the run held a value."""
