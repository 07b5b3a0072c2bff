"""Where the gate stands in each HTTP library. Other traffic goes by untouched."""
