"""Review of decisions: the queue, the gate, rulings, the rules block and change risk."""
