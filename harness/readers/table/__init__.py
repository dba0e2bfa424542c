"""This package reads tables and columns of numbers, in the forms in which people save them.

The steps are `delimiter`, `rows` (text to cells), `header` and `parser` (cells to an `InputTable`),
`roles` (what each column is for), `values` (cells to numbers) and `samples`.
"""
