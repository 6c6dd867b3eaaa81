"""Learning on the device: a model for each person, their average, and the trial before any of it is used."""
