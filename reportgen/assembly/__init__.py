"""Study in, Report out: runs the analyzers, ranks their findings, and decides the verdict and the gate."""
