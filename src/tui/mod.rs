//! The workbench: state, commands and views.
