"""Network architectures. Tensor axes are named batch, beam, source, target, head and hidden."""
