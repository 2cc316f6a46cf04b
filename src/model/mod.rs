//! The model language: text, checked model, expression graph, machine code.
