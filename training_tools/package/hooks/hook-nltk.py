"""Replaces the stock hook, which bundles whatever nltk_data the build machine has. We use none."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("nltk", includes=["VERSION"])
