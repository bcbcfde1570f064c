"""The teaching page. The browser draws, and this package computes every picture and number."""
