//! The drawings. Their geometry is in attributes and their looks in classes, since the CSP allows no inline style.

pub mod chart;
pub mod graph;
pub mod timeline;
