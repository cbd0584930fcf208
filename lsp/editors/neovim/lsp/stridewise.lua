-- Read by vim.lsp.enable("stridewise"), in Neovim 0.11 or later.

-- A lens above each kernel names the instance on show.
local function show_lenses(_, buffer)
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    return
  end
  -- Neovim 0.11 asks for lenses only when told to.
  vim.api.nvim_create_autocmd({ "BufEnter", "CursorHold", "InsertLeave" }, {
    buffer = buffer,
    callback = function() vim.lsp.codelens.refresh({ bufnr = buffer }) end,
  })
  vim.lsp.codelens.refresh({ bufnr = buffer })
end

return {
  cmd = { "stridewise", "lsp" },
  filetypes = { "stridewise", "python", "c", "cpp", "cuda", "fortran" },
  root_markers = { "stridewise.toml", "pyproject.toml", ".git" },
  on_attach = show_lenses,
}
