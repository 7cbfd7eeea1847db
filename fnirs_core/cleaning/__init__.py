"""From light to clean haemoglobin: conversion, channel quality, motion and filters."""
