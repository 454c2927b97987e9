"""The one game loop, and bounds on polynomials. Nothing here knows of any bandit."""
