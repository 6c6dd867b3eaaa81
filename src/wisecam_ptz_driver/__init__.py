"""One module for each kind of motor, behind one interface and one set of safety rules."""
