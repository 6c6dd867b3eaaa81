"""Training of the actors. Needs the `train` extra; nothing that steers a camera imports it."""
