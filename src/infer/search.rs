//! Local and global optimisers.
