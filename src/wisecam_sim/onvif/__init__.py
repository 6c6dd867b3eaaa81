"""An emulated ONVIF camera: real SOAP over HTTP on loopback, with the quirks that users report."""
