-- Drives the server from a real Neovim, with the configuration in this folder and `stridewise` on PATH.
-- From the repository's root:  nvim --clean --headless -l lsp/editors/neovim/test.lua

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "timed out waiting for " .. what)
end

local function overflow_lines()
  local found = vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } })
  return vim.tbl_map(function(diagnostic)
    assert(diagnostic.code == "index-overflow", diagnostic.message)
    return diagnostic.lnum + 1
  end, found)
end

vim.opt.runtimepath:append("lsp/editors/neovim")
vim.cmd("runtime! ftdetect/stridewise.lua")
vim.o.swapfile = false
-- The server is switched on and set up by the manual's own examples.
for example in table.concat(vim.fn.readfile("docs/editors.md"), "\n"):gmatch("```lua\n(.-)```") do
  assert(loadstring(example))()
end

vim.cmd.edit("tests/cases/founding/row_offset_wraps.py")
wait_for("both diagnostics", function() return #overflow_lines() == 2 end)
local first, second = unpack(overflow_lines())
local client = vim.lsp.get_clients({ name = "stridewise" })[1]
assert(client.settings.stridewise.hints == false)

vim.api.nvim_win_set_cursor(0, { first, 4 })
local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
local hover = client:request_sync("textDocument/hover", place, 60000).result.contents.value
assert(hover:find("moved = (268435459,8):(8,1)", 1, true), hover)
wait_for("inlay hints", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)

vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for("the fixed finding to clear", function() return vim.deep_equal(overflow_lines(), { second }) end)
assert(vim.fn.getline(first):find("Int64(at)", 1, true), vim.fn.getline(first))

local function lens_and_hint(title, layout)
  local found, hint = vim.lsp.codelens.get({ bufnr = 0 })[1], vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  return found and hint and found.lens.command.title:find(title, 1, true) and hint.inlay_hint.label:find(layout, 1, true)
end

vim.cmd.edit({ "tests/cases/kernels/two_instances.py", bang = true })
wait_for("the first instance", function() return lens_and_hint("(1 of 2)", "(16,8)") end)
vim.api.nvim_win_set_cursor(0, { vim.lsp.codelens.get({ bufnr = 0 })[1].lens.range.start.line + 1, 0 })
vim.lsp.codelens.run()
wait_for("the second instance", function() return lens_and_hint("(2 of 2)", "(64,8)") end)

vim.cmd.edit({ vim.fn.tempname() .. ".layout", bang = true })
vim.api.nvim_buf_set_lines(0, 0, -1, true, { "größe = (4,4):(3,5)", "𝛼 = composition(größe, 20:3)" })
wait_for("the worksheet's diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
assert(vim.diagnostic.get(0)[1].col == #"𝛼 = ")

for _, running in ipairs(vim.lsp.get_clients()) do
  running:stop()
  wait_for("the server to exit", function() return vim.lsp.get_client_by_id(running.id) == nil end)
end
print("Neovim: diagnostics, hover, inlay hints, lenses, the quick fix and exit all work\n")
