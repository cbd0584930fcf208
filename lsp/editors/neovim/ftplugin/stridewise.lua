-- Worksheets get their colours from the server's semantic tokens.
vim.bo.commentstring = "# %s"
