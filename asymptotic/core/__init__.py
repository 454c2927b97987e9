"""What every problem shares: errors, argument checks, types, the compiler and safe writes."""
