//! PEtab and SBML, translated to model text and a table.
