"""What steps remember: the contract for it, and ways to write it down."""
