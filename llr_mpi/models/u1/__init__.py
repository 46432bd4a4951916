"""Compact U(1) gauge theory with the Wilson action: E = Σ cos θ over plaquettes."""
