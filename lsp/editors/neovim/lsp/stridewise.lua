-- Read by vim.lsp.enable("stridewise"), in Neovim 0.11 or later.
return {
  cmd = { "stridewise", "lsp" },
  filetypes = { "stridewise", "python", "c", "cpp", "cuda", "fortran" },
  root_markers = { "stridewise.toml", "pyproject.toml", ".git" },
}
