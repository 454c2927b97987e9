"""Rules as plain values that can act. Nothing here optimises."""
