-- For Neovim 0.11 or later. Add this to init.lua.
vim.filetype.add({ extension = { usage = "usage" } })
vim.lsp.config("usecast", { cmd = { "usecast", "lsp" }, filetypes = { "usage" } })
vim.lsp.enable("usecast")
vim.lsp.inlay_hint.enable()
