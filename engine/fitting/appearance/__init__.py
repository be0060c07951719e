"""The `template` and `aam` methods: match a shape-free texture, coarse to fine."""
