"""Replaces the stock hook, which takes in every module of torch and minutes to do so."""

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs

module_collection_mode = "pyz+py"  # torch reads some of its own source at import
datas = collect_data_files("torch", includes=["bin/torch_shm_manager"])
binaries = [
    pair for pair in collect_dynamic_libs("torch") if "test" not in pair[0].rpartition("torch")[2]
]
