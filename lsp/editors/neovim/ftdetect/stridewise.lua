vim.filetype.add({ extension = { layout = "stridewise", cuf = "fortran", CUF = "fortran" } })
