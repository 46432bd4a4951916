"""The output folder and its files; `docs/storage.md` has the format. Only this imports h5py."""
