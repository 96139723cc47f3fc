"""Working with plain text: claims, citation markers, words, numbers and quotes."""
