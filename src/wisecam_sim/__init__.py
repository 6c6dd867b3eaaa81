"""Simulated walkers, cameras and devices. Only simulation and scoring may read the truth kept here."""
