"""Making a plan from the inputs that people have."""
